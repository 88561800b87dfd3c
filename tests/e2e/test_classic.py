"""The papers' galleries, behind the same RPCs, store and restart."""

import pytest
from crops import RESIDENTS, admitted, answers, crop, make_site
from harness import name_of, photo_set

KINDS = {
    "lbp": {"features": "FEATURES_LBP"},
    "gabor": {"features": "FEATURES_GABOR"},
    "quad-tree": {"features": "FEATURES_UNSPECIFIED", "method": "METHOD_RANDOM_QUAD_TREE"},
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_search_sees_every_write_and_a_restart_answers_alike(new_server, kind):
    server = new_server().start()
    make_site(server.admin, **KINDS[kind])

    def first_for(person):
        request = {"gallery_id": "site", "image": crop(person, "door"), "max_candidates": 1}
        return server.admin.Identify(**request).candidates[0].person_id

    assert first_for(RESIDENTS[0]) == RESIDENTS[0]
    server.admin.Enroll(gallery_id="site", person_id="ann", image=crop("ann"))
    assert admitted(server.admin, "ann") == "ann"
    server.admin.DeletePerson(gallery_id="site", person_id=RESIDENTS[0])
    assert first_for(RESIDENTS[0]) != RESIDENTS[0]
    assert admitted(server.admin, RESIDENTS[0]) == ""
    before = answers(server.admin)
    assert answers(server.restart().admin) == before


def test_below_ten_people_it_ranks_but_says_why_it_cannot_match(site):
    for person in RESIDENTS[9:]:
        site.admin.DeletePerson(gallery_id="site", person_id=person)
    reply = site.admin.Identify(gallery_id="site", image=crop(RESIDENTS[0]), max_candidates=1)
    assert (name_of(reply, "decision"), name_of(reply, "reason")) == (
        "NO_MATCH",
        "GALLERY_TOO_SMALL",
    )
    assert reply.candidates[0].person_id == RESIDENTS[0]
    assert site.admin.GetGallery(gallery_id="site").gallery.rate_extrapolated


def test_the_papers_crop_is_cut_from_whole_photos(server, new_gallery):
    gallery, photos = {"gallery_id": new_gallery(features="FEATURES_LBP")}, photo_set("webcam")
    for person, own in photos.items():
        server.admin.Enroll(**gallery, person_id=person, image=own[0])
    probes = [(person, photo) for person, own in photos.items() for photo in own[1:6]]
    right = 0
    for person, photo in probes:
        reply = server.admin.Identify(**gallery, image=photo, max_candidates=1)
        right += reply.candidates[0].person_id == person
    assert right >= 0.7 * len(probes)
