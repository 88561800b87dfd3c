"""Made-up face crops for galleries that need no neural model and no photo set."""

import random

PIXEL_GALLERY = {
    "features": "FEATURES_PIXEL",
    "input": "INPUT_ALIGNED",
    "liveness": "LIVENESS_OFF",
}
# Such a gallery matches only from ten people up.
RESIDENTS = [f"resident-{number}" for number in range(12)]


def crop(person, shot=0):
    """A 32 x 32 PGM. One person's shots are alike, and different people's are not."""
    identity, noise = random.Random(person), random.Random(f"{person}/{shot}")
    pixels = bytes(identity.randrange(200) + noise.randrange(56) for _ in range(32 * 32))
    return b"P5 32 32 255\n" + pixels


def make_site(client, gallery="site", **options):
    """Creates a gallery that holds the residents."""
    client.CreateGallery(gallery_id=gallery, options=PIXEL_GALLERY | options)
    for person in RESIDENTS:
        client.Enroll(gallery_id=gallery, person_id=person, image=crop(person))


def admitted(client, person, gallery="site", **fields):
    """Who the door takes this person for, or "" if it stays shut."""
    return client.Identify(gallery_id=gallery, image=crop(person, "door"), **fields).person_id


def everyone(client, gallery="site"):
    people, token = {}, ""
    while True:
        page = client.ListPeople(gallery_id=gallery, page_size=1000, page_token=token)
        people |= {person.person_id: person for person in page.people}
        if not (token := page.next_page_token):
            return people


def answers(client):
    replies = [
        client.Identify(gallery_id="site", image=crop(person, "door"), max_candidates=3)
        for person in [*RESIDENTS, "stranger"]
    ]
    return [
        (reply.decision, reply.person_id, [round(c.score, 4) for c in reply.candidates])
        for reply in replies
    ]
