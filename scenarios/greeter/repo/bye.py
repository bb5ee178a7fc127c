def bye(name):
    raise NotImplementedError
