"""A terrain script: level stone at sea level on the upper half, and a sea 8 m deep on the lower."""


def terrain(at):
    is_sea = at.up[1] < -0.3
    stone = at.height < -8 * is_sea
    return {"stone": stone, "water": ~stone & (at.height < 0)}
