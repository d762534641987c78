"""The process that the GIMP plug-in talks to. It outlives a fill, so that networks and kernels stay loaded.

One connection is one fill. Messages are JSON objects, some followed by raw pixels. Boxes are `[x, y, width, height]`
on GIMP's canvas. The plug-in opens with a `session.Request`, and the worker answers with events:

    downloads   weights that this fill is about to fetch
    read        asks for boxes of "selection", "area", "photo" or "rough"; the plug-in sends each in strips of rows
    progress    a stage and how much of it is done
    thumbnail   a candidate's picture; its RGB bytes follow
    found       each candidate's guides, and what ran each stage
    error       a sentence for the user; the connection then closes

After `found`, each `{"render": rank}` is answered by `strip` events, with pixels and a mask, and then `rendered`.
Closing the connection cancels the fill and frees its memory. Pixels never touch the disk.
"""
