"""XMP without its pictures."""

import json
import logging
import re
from xml.dom import minidom
from xml.parsers.expat import ExpatError

# Namespaces that hold, or point to, originals, depth maps, gain maps and motion clips.
_PICTURE_NAMESPACES = re.compile(
    r"ns\.google\.com/photos/(1\.0/(image|depthmap|container|audio)|dd)/|hdr-gain-map|HDRGainMap|pixeldatainfo|/g/img/"
)
_PICTURE_NAMES = re.compile(r"Thumbnails|HasExtendedXMP|MotionPhoto.*|MicroVideo.*")
_ORIENTATION = re.compile(rb"""(tiff:Orientation\s*(?:=\s*["']|>)\s*)\d""")


def is_encoded_data(text: str) -> bool:
    """Whether this is base64, hex or the like, and long enough to be a picture."""
    long_words = re.findall(r"[!-~]{60,}", text)  # encoders wrap their lines at 64 characters or more
    return sum(len(word) for word in long_words if not re.search(r'://|":', word)) >= 512  # not addresses or JSON


def scrubbed_xmp(packet: bytes) -> bytes:
    """The packet less whatever may show the photo as it was. One that cannot be parsed cannot be vouched for."""
    encoding = json.detect_encoding(packet)  # UTF-8, or in old files UTF-16
    try:
        document = minidom.parseString(packet.decode(encoding, "replace").strip("\0 \t\r\n"))
    except ExpatError:
        if packet:
            logging.getLogger("guided_fill").warning("A photo's XMP is not well-formed XML, so it is left out.")
        return b""
    for element in document.getElementsByTagName("*"):
        text = "".join(child.data for child in element.childNodes if isinstance(child, minidom.Text))
        if element.parentNode and _is_picture(element, text):
            element.parentNode.removeChild(element)
        for attribute in list(element.attributes.values()):
            if _is_picture(attribute, attribute.value):
                element.removeAttribute(attribute.name)
    return "".join(node.toxml() for node in document.childNodes).encode()


def upright_xmp(packet: bytes) -> bytes:
    return _ORIENTATION.sub(rb"\g<1>1", packet)


def _is_picture(node: minidom.Element | minidom.Attr, value: str) -> bool:
    return bool(
        _PICTURE_NAMESPACES.search(node.namespaceURI or "")
        or _PICTURE_NAMES.fullmatch(node.localName or "")
        or is_encoded_data(value)
    )
