"""The stranger rate under each way of using a door, through the real server. Prints its figures."""

import itertools
import json
import random
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from harness import BIN, PHOTOS, name_of, photo_set
from pictures import encoded, masked, opened
from PIL import ImageOps
from streams import in_step

# Set, people enrolled, draws of them, and strangers' tries in each draw.
SITES = [("webcam", 4, 8, 60), ("orl", 20, 4, 150), ("yaleb", 19, 4, 200), ("lfw", 100, 2, 600)]


def each(function, items):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, items))


def enrol(admin, gallery, person, photos, **fields):
    """The first of the photos that is accepted, as at an enrolment desk; or None."""
    for photo in photos:
        try:
            admin.Enroll(gallery_id=gallery, person_id=person, image=photo, **fields)
            return photo
        except grpc.RpcError as error:
            assert error.code().name in (
                "INVALID_ARGUMENT",
                "ALREADY_EXISTS",
                "FAILED_PRECONDITION",
            )
    return None


def shuffled(items, rng):
    return rng.sample(list(items), len(items))


def draw(name, rng):
    """Each person's photos in a random order; first those who have more than one."""
    photos = photo_set(name)
    order = sorted(shuffled(photos, rng), key=lambda person: len(photos[person]) < 2)
    return {person: shuffled(photos[person], rng) for person in order}


@pytest.mark.parametrize(("name", "size", "draws", "tries"), SITES)
def test_the_rate_holds_however_the_door_asks(admin, new_gallery, name, size, draws, tries):
    outcomes = {}
    for seed in range(draws):
        rng, gallery = random.Random(seed), new_gallery()
        photos = draw(name, rng)
        people, generic_count = list(photos), 1 if name == "webcam" else 8
        generic, outside = people[size : size + generic_count], people[size + generic_count :]
        members = [
            person
            for index, person in enumerate(people[:size])
            if enrol(admin, gallery, person, photos[person][:3], labels={"lab": str(index % 2)})
        ]
        strangers = shuffled([photo for person in outside for photo in photos[person]], rng)[:tries]

        def note(condition, replies):
            opened_door = [name_of(reply, "decision") == "MATCH" for reply in replies]
            outcomes.setdefault(condition, []).extend(opened_door)

        def identify(images, gallery=gallery, **fields):
            return each(
                lambda image: admin.Identify(gallery_id=gallery, image=image, **fields), images
            )

        plain = identify(strangers, max_candidates=1)
        note("plain", plain)
        note("label filter", identify(strangers, required_labels={"lab": "1"}))
        cards = [{"person_id": rng.choice(members), "image": photo} for photo in strangers]
        note("Verify", each(lambda card, g=gallery: admin.Verify(gallery_id=g, **card), cards))

        in_masks = [
            encoded(masked(opened(photo), reply.face.box), "JPEG", quality=92)
            for photo, reply in zip(strangers, plain, strict=True)
        ]
        # Members who try to enrol in a mask are part of the trial.
        with_masks = new_gallery()
        for person in members:
            box = identify(photos[person][:1])[0].face.box
            in_mask = encoded(masked(opened(photos[person][0]), box), "JPEG", quality=92)
            enrol(admin, with_masks, person, [in_mask, *photos[person][:3]])
        note("masks", identify(in_masks, with_masks))

        # An approach is up to 10 different photos of one stranger: more varied than a real one.
        for person in [p for p in outside if len(photos[p]) > 2] * (1 if name == "lfw" else 2):
            if len(outcomes.get("streams", [])) < (seed + 1) * tries // 6:
                results = in_step(admin, gallery, shuffled(photos[person], rng)[:10])
                note("streams", [min(results, key=lambda r: name_of(r, "decision") != "MATCH")])

        admin.UpdateGallery(gallery_id=gallery, options={"max_false_accept_rate": 0.01})
        note("set to 1%", identify(strangers))
        admin.UpdateGallery(gallery_id=gallery, options={"max_false_accept_rate": 0.001})
        for person in generic:
            admin.AddGeneric(gallery_id=gallery, images=photos[person])
        note("after AddGeneric", identify(strangers))

    print(f"\n{name}, {size} people: strangers admitted")
    for condition, opens in outcomes.items():
        print(f"  {condition}: {sum(opens)} of {len(opens)}")
    for condition, opens in outcomes.items():
        # Three times the rate, as the counts are small.
        assert statistics.mean(opens) <= (0.03 if condition == "set to 1%" else 0.003), condition


@pytest.mark.parametrize("rate", [0.001, 0.01])
@pytest.mark.parametrize(("name", "size", "approaches"), [("lfw", 100, 1200), ("orl", 20, 200)])
def test_the_rate_holds_for_an_approach_of_three_tries(
    admin, new_gallery, name, size, approaches, rate
):
    """A stranger comes nearer twice, and so earns two more tries. Each has another photo of them,
    if they have one."""
    rng, gallery = random.Random(0), new_gallery(max_false_accept_rate=rate)
    photos = draw(name, rng)
    for person in list(photos)[:size]:
        enrol(admin, gallery, person, photos[person][:3])
    strangers = itertools.islice(itertools.cycle(list(photos)[size:]), approaches)

    def approach(own):
        frames = []
        for scale, photo in zip((0.7, 1, 1.4), itertools.cycle(own), strict=False):
            frame = ImageOps.scale(ImageOps.pad(opened(photo), (250, 250)), scale)
            frame = ImageOps.expand(frame, (350 - frame.width) // 2, "grey")
            frames += [encoded(frame, "JPEG", quality=95)] * 3
        results = in_step(admin, gallery, frames)
        return [name_of(result, "decision") for result in results if result.decision]

    decided = each(approach, [shuffled(photos[person], rng) for person in strangers])
    tries = statistics.mean(d.count("NO_MATCH") + d.count("MATCH") for d in decided)
    admitted = sum("MATCH" in decisions for decisions in decided)
    print(f"\n{name} at {rate:.1%}: {admitted} of {approaches} admitted, in {tries:.1f} tries each")
    # Two standard deviations over the rate, as the counts are small.
    assert tries > 2 and admitted <= rate * approaches + 2 * (rate * approaches) ** 0.5


@pytest.mark.parametrize(("name", "counts"), [("yaleb", (1, 5, 20)), ("webcam", (1, 5, 20, 100))])
def test_more_photos_never_lower_admission(admin, new_gallery, name, counts):
    rng, gallery = random.Random(0), new_gallery()
    photos = dict(list(draw(name, rng).items())[:19])
    probes = [(person, photo) for person, own in photos.items() for photo in own[-15:]]

    def supply(own):
        # Nobody has 100 photos to spare, so further ones are the same, slightly turned.
        yield from own[:-15]
        for _ in range(200):
            yield encoded(opened(rng.choice(own[:-15])).rotate(rng.uniform(-8, 8)), "JPEG")

    supplies, shares = {person: supply(own) for person, own in photos.items()}, []
    for had, count in zip((0, *counts), counts, strict=False):
        for person in photos:
            for _ in range(count - had):
                enrol(admin, gallery, person, supplies[person])
        right = each(
            lambda p: admin.Identify(gallery_id=gallery, image=p[1]).person_id == p[0], probes
        )
        shares.append(round(100 * statistics.mean(right), 1))
    print(f"\n{name}: members admitted with {counts} photos: {shares}")
    assert shares == sorted(shares)


def test_generic_learning_raises_admission_at_an_equal_stranger_rate(admin, new_gallery):
    margins = {False: ([], []), True: ([], [])}
    for seed in range(4):
        rng, gallery = random.Random(seed), new_gallery()
        photos = draw("yaleb", rng)
        people = list(photos)
        members = [(p, photo) for p in people[:15] for photo in photos[p][3:23]]
        strangers = [("", photo) for p in people[23:] for photo in photos[p][:40]]
        for person in people[:15]:
            enrol(admin, gallery, person, photos[person][:3])

        def margin(probe, gallery=gallery):
            person, photo = probe
            reply = admin.Identify(gallery_id=gallery, image=photo, max_candidates=1)
            right = reply.candidates and person in ("", reply.candidates[0].person_id)
            return reply.score - reply.threshold if right else -1

        for learned in (False, True):
            margins[learned][0].extend(each(margin, members))
            margins[learned][1].extend(each(margin, strangers))
            for person in [] if learned else people[15:23]:
                admin.AddGeneric(gallery_id=gallery, images=photos[person])

    shares = {}
    for learned, (members, strangers) in margins.items():
        bar = sorted(strangers)[-1 - len(strangers) // 1000]
        shares[learned] = [
            round(100 * statistics.mean(m > at for m in members), 1) for at in (bar, 0)
        ]
    print(f"\nyaleb members admitted at 0.1% of strangers, and as shipped: {shares}")
    refused = {learned: 100 - share[0] for learned, share in shares.items()}
    assert refused[True] <= 0.8 * refused[False]


def test_a_badge_photo_from_another_sitting_and_its_cure(admin, new_gallery):
    photos = photo_set("webcam")
    before, after, strangers = [], [], []
    for person in ("0004", "0006"):
        sittings = {}
        for photo in photos[person]:
            sittings.setdefault(photo.name.split("_")[3], []).append(photo)
        for sitting, badges in sittings.items():
            for colleagues in ((), ("0002", "0010", "0012")):
                for badge in badges[:2]:
                    gallery = new_gallery()
                    for name, photo in [(person, badge), *((c, photos[c][0]) for c in colleagues)]:
                        assert enrol(admin, gallery, name, [photo])

                    def passes(photo, gallery=gallery):
                        return admin.Identify(gallery_id=gallery, image=photo).person_id != ""

                    frames = [f for other, own in sittings.items() if other != sitting for f in own]
                    before += each(passes, frames)
                    for frame in frames:
                        after.append(passes(frame))
                        if not after[-1]:
                            enrol(admin, gallery, person, [frame])
                    others = [p for p in photos if p != person and p not in colleagues]
                    strangers += each(passes, [photo for p in others for photo in photos[p][::5]])
    print(f"\nwebcam from another sitting: {sum(before)} of {len(before)} admitted")
    print(
        f"with each refused frame enrolled: {sum(after)}\n"
        f"strangers admitted then: {sum(strangers)} of {len(strangers)}"
    )
    assert sum(after) > sum(before) and statistics.mean(strangers) <= 0.003


def test_enrolment_refuses_no_skin_tone_or_beard_more_often(tmp_path):
    photo_set("lfw")
    report = tmp_path / "report.json"
    command = [BIN / "lintel-eval", "door", PHOTOS / "lfw", "--sizes", "100", "--json", report]
    print(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
    groups = json.loads(report.read_text())["studies"][0]["sections"][1]["rows"]
    assert len(groups) == 6
    usual = max(groups, key=lambda group: group["photos"])["enrolments_refused"] / 100
    for group in groups:
        # Three standard errors: the groups are small, and differ in sunglasses and pose too.
        by_chance = 3 * (usual * (1 - usual) / group["photos"]) ** 0.5
        assert group["enrolments_refused"] / 100 <= usual + by_chance, group
