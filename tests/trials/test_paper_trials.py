"""Two of the papers' protocols, through the RPCs. Prints its figures."""

import math
import random
import re
import statistics
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import photo_set

SPLITS = 10


def light_angle(photo):
    azimuth, elevation = map(int, re.search(r"A([+-]\d+)E([+-]\d+)", photo.name).groups())
    return math.degrees(
        math.acos(math.cos(math.radians(azimuth)) * math.cos(math.radians(elevation)))
    )


def rank_one(admin, gallery, photos, enrolled_each, seed):
    """Enrols random photos of each person, probes with the rest, and removes the people again."""
    rng, probes = random.Random(seed), []
    for person, own in photos.items():
        own = rng.sample(own, len(own))
        for photo in own[:enrolled_each]:
            admin.Enroll(gallery_id=gallery, person_id=person, image=photo)
        probes += [(person, photo) for photo in own[enrolled_each:]]

    def is_first(probe):
        reply = admin.Identify(gallery_id=gallery, image=probe[1], max_candidates=1)
        return [candidate.person_id for candidate in reply.candidates] == [probe[0]]

    with ThreadPoolExecutor(2) as pool:
        share = 100 * statistics.mean(pool.map(is_first, probes))
    for person in photos:
        admin.DeletePerson(gallery_id=gallery, person_id=person)
    return share


@pytest.mark.parametrize(("features", "least"), [("PIXEL", 81.4), ("GABOR", 91.1), ("LBP", 84.0)])
def test_lra_gl_on_yale_b(admin, new_gallery, features, least):
    people = [
        (person, [photo for photo in own if 13 <= light_angle(photo) <= 50.01])
        for person, own in photo_set("yaleb").items()
    ]
    gallery = new_gallery(features=f"FEATURES_{features}", input="INPUT_ALIGNED")
    for _, own in people[:10]:
        admin.AddGeneric(gallery_id=gallery, images=own)
    shares = [rank_one(admin, gallery, dict(people[10:]), 1, seed) for seed in range(SPLITS)]
    print(f"\nLRA-GL, {features}: {statistics.mean(shares):.1f} +- {statistics.stdev(shares):.1f}")
    assert statistics.mean(shares) >= least


@pytest.mark.parametrize(("name", "least"), [("orl32", 93.9), ("yaleb32", 80.9)])
def test_random_quad_tree_with_five_photos(admin, new_gallery, name, least):
    gallery = new_gallery(method="METHOD_RANDOM_QUAD_TREE", input="INPUT_ALIGNED")
    shares = [rank_one(admin, gallery, photo_set(name), 5, seed) for seed in range(SPLITS)]
    print(f"\nR-QT, {name}: {statistics.mean(shares):.1f} +- {statistics.stdev(shares):.1f}")
    assert statistics.mean(shares) >= least
