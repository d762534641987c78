def curate(scene, coarse, drafts):
    return [-float(d.field.costs.mean()) for d in drafts]
