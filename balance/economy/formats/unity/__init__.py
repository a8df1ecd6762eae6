from balance.economy.formats.found import Reading


def read_assets(a, b):
    return Reading()


def explain_no_facilities(a, b):
    pass
