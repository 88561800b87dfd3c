import hashlib
from datetime import UTC, datetime, timedelta

import pytest
from crops import PIXEL_GALLERY, RESIDENTS, admitted, crop, everyone, make_site
from harness import name_of, refused

INVALID = ("INVALID_ARGUMENT", "INVALID_FIELD")


def enroll(site, person, shot=0, **fields):
    return site.admin.Enroll(
        gallery_id="site", person_id=person, image=crop(person, shot), **fields
    )


def test_any_text_is_an_id_and_survives_a_restart(site):
    ids = [
        "007",
        "7",
        " 7",
        "Zoë 张伟 🙂",
        "a\0b",
        "'; DROP TABLE records; --",
        "../x\n",
        "x" * 256,
    ]
    for person in ids:
        enroll(site, person, display_name=person, labels={"note": person})
    site.restart()
    people = everyone(site.admin)
    assert list(people) == RESIDENTS + ids
    for person in ids:
        assert (people[person].display_name, people[person].labels["note"]) == (person, person)
        assert admitted(site.admin, person) == person


def test_further_photos_repeats_and_replace(site):
    def outcome(reply):
        return reply.created, reply.photo_added, reply.photo_count

    assert outcome(enroll(site, "ann", display_name="Ann")) == (True, True, 1)
    second = enroll(site, "ann", 1)
    assert outcome(second) == (False, True, 2)
    repeat = enroll(site, "ann", 1)
    assert (outcome(repeat), repeat.revision) == ((False, False, 2), second.revision)

    site.admin.Enroll(gallery_id="site", person_id="ann", image=crop("the real ann"), replace=True)
    ann = site.admin.GetPerson(gallery_id="site", person_id="ann").person
    assert ann.display_name == "Ann"
    assert [p.sha256 for p in ann.photos] == [hashlib.sha256(crop("the real ann")).hexdigest()]
    assert (admitted(site.admin, "ann"), admitted(site.admin, "the real ann")) == ("", "ann")


def test_a_leavers_card_cannot_enrol_them_anew(site):
    assert enroll(site, RESIDENTS[0], 1, must_exist=True).photo_count == 2
    refused("NOT_FOUND", "PERSON_NOT_FOUND", enroll, site, "leaver", must_exist=True)


def test_an_update_changes_what_it_names(site):
    def update(paths=(), **person):
        site.admin.UpdatePerson(
            gallery_id="site", person={"person_id": "ann", **person}, update_mask={"paths": paths}
        )
        return site.admin.GetPerson(gallery_id="site", person_id="ann").person

    until = datetime(2040, 1, 1, tzinfo=UTC)
    enroll(site, "ann", display_name="Ann", labels={"lab": "yes"}, valid_until=until)
    ann = update(display_name="Anne")
    assert (ann.display_name, dict(ann.labels)) == ("Anne", {"lab": "yes"})
    refused(*INVALID, update, valid_from=until + timedelta(days=1))
    refused(*INVALID, update, ["photos"])
    ann = update(["valid_until", "labels"], display_name="passed over")
    assert (ann.display_name, dict(ann.labels), ann.HasField("valid_until")) == ("Anne", {}, False)


def test_bad_fields_are_named_and_store_nothing(site):
    revision = site.admin.GetServerInfo().revision
    for named, fields in [
        ("person_id", {"person_id": ""}),
        ("person_id", {"person_id": "x" * 257}),
        ("display_name", {"display_name": "x" * 257}),
        ("labels", {"labels": {str(key): "" for key in range(65)}}),
        ("labels", {"labels": {"": "x"}}),
        ("valid_until", {"valid_until": {"seconds": 1_800_000_000_000}}),
        ("request_id", {"request_id": "x" * 129}),
        ("gallery_id", {"gallery_id": "no spaces"}),
        ("pixel_format", {"raw": {"width": 1}}),
    ]:
        request = {"gallery_id": "site", "person_id": "ann", "image": crop("ann")} | fields
        assert named in refused(*INVALID, site.admin.Enroll, **request)
    assert site.admin.GetServerInfo().revision == revision


def test_text_that_is_not_utf8_is_refused(site):
    stub = site.channel.unary_unary("/lintel.v1.FaceService/GetPerson")
    metadata = [("authorization", f"Bearer {site.admin.token}")]
    refused("INVALID_ARGUMENT", "MALFORMED_REQUEST", stub, b"\x12\x01\xff", metadata=metadata)


def test_a_request_of_countless_fields_is_refused_unparsed(site):
    malformed, labels = (
        ("INVALID_ARGUMENT", "MALFORMED_REQUEST"),
        dict.fromkeys(map(str, range(20_000)), ""),
    )
    refused(*malformed, site.admin.Identify, required_labels=labels)
    refused(*malformed, site.admin.UpdatePerson, person={"labels": labels})
    refused(*malformed, site.admin.AddGeneric, images=[b""] * 100_000)


def test_a_retried_write_is_answered_as_the_first(site):
    labels = {str(key): "x" for key in range(20)}
    first = enroll(site, "ann", request_id="enrol", labels=labels)
    deletion = {"gallery_id": "site", "person_id": "ann", "request_id": "delete"}
    deleted = site.admin.DeletePerson(**deletion)
    assert site.admin.DeletePerson(**deletion) == deleted
    assert enroll(site, "ann", request_id="enrol", labels=dict(reversed(labels.items()))) == first
    refused(
        "NOT_FOUND", "PERSON_NOT_FOUND", site.admin.GetPerson, gallery_id="site", person_id="ann"
    )
    refused("INVALID_ARGUMENT", "REQUEST_ID_REUSED", enroll, site, "bob", request_id="enrol")


def test_pages_neither_repeat_nor_skip_while_people_come_and_go(site):
    seen, token = [], ""
    while True:
        page = site.admin.ListPeople(gallery_id="site", page_size=5, page_token=token)
        seen += [person.person_id for person in page.people]
        if not (token := page.next_page_token):
            break
        site.admin.DeletePerson(gallery_id="site", person_id=seen[-1])
        refused("INVALID_ARGUMENT", "INVALID_PAGE_TOKEN", site.admin.ListPeople, page_token=token)
    assert seen == RESIDENTS


@pytest.mark.parametrize(
    ("details", "required", "reason"),
    [
        ({"labels": {"lab": "yes", "desk": "4"}}, {"lab": "yes"}, "UNSPECIFIED"),
        ({"labels": {"lab": "no"}}, {"lab": "yes"}, "LABEL_MISSING"),
        ({"labels": {"lab": "yes"}}, {"lab": "yes", "night": ""}, "LABEL_MISSING"),
        ({"valid_until": datetime(2020, 1, 1, tzinfo=UTC)}, {}, "EXPIRED"),
        ({"valid_until": {}}, {}, "EXPIRED"),
        ({"valid_from": datetime(2999, 1, 1, tzinfo=UTC)}, {}, "NOT_YET_VALID"),
    ],
)
def test_labels_and_dates_decide_who_is_permitted(site, details, required, reason):
    enroll(site, "ann", **details)
    request = {"gallery_id": "site", "image": crop("ann", 1), "required_labels": required}
    decision = "MATCH" if reason == "UNSPECIFIED" else "NOT_PERMITTED"
    identified = site.admin.Identify(**request)
    for reply in (identified, site.admin.Verify(person_id="ann", **request)):
        assert (name_of(reply, "decision"), name_of(reply, "reason")) == (decision, reason)
    assert identified.person_id == ("ann" if decision == "MATCH" else "")


def test_generic_subjects_are_listed_and_removed_without_trace(site):
    def scores():
        reply = site.admin.Identify(gallery_id="site", image=crop("x"), max_candidates=3)
        return [candidate.score for candidate in reply.candidates]

    before = scores()
    added = site.admin.AddGeneric(gallery_id="site", images=[crop("x", 1), b"junk", crop("y", 2)])
    assert (added.images_used, [skipped.index for skipped in added.skipped]) == (2, [1])
    assert scores() != pytest.approx(before)
    (subject,) = site.admin.ListGenericSubjects(gallery_id="site").subjects
    assert (subject.subject_id, subject.image_count) == (added.subject_id, 2)
    site.admin.DeleteGenericSubject(gallery_id="site", subject_id=added.subject_id)
    assert scores() == pytest.approx(before, abs=1e-5)
    refused("NOT_FOUND", "SUBJECT_NOT_FOUND", site.admin.DeleteGenericSubject, subject_id=1)
    images = [crop("x"), b"junk"]
    refused(
        "INVALID_ARGUMENT",
        "TOO_FEW_IMAGES",
        site.admin.AddGeneric,
        gallery_id="site",
        images=images,
    )


def test_gallery_options_have_defaults_and_limits(site):
    def create(**options):
        site.admin.CreateGallery(gallery_id="new", options=PIXEL_GALLERY | options)

    def update(paths=(), **options):
        site.admin.UpdateGallery(gallery_id="site", options=options, update_mask={"paths": paths})
        return site.admin.GetGallery(gallery_id="site").gallery.options

    default = site.admin.GetGallery().gallery.options
    assert [name_of(default, field) for field in ("features", "method", "input", "liveness")] == [
        "EMBEDDING",
        "LRA",
        "PHOTO",
        "REQUIRED",
    ]
    assert default.max_false_accept_rate == 0.001
    for rate in (1e-12, 0.9, -1, float("nan")):
        refused("INVALID_ARGUMENT", "RATE_UNSUPPORTED", create, max_false_accept_rate=rate)
        refused("INVALID_ARGUMENT", "RATE_UNSUPPORTED", update, max_false_accept_rate=rate)
    for options in [
        {"method": "METHOD_RANDOM_QUAD_TREE", "features": "FEATURES_LBP"},
        {"method": "METHOD_RANDOM_QUAD_TREE", "quad_tree": {"trees": 0}},
        {"liveness": 7},
        {"erase_expired_after": {"seconds": -1}},
    ]:
        refused("INVALID_ARGUMENT", "INVALID_OPTIONS", create, **options)
    refused("INVALID_ARGUMENT", "INVALID_OPTIONS", update, features="FEATURES_LBP")
    assert update(max_false_accept_rate=0.01).max_false_accept_rate == 0.01
    reset = update(["max_false_accept_rate"])
    assert (reset.max_false_accept_rate, name_of(reset, "liveness")) == (0.001, "OFF")


def test_galleries_are_apart_and_deleted_only_on_purpose(site):
    make_site(site.admin, "other")
    enroll(site, "ann")
    assert admitted(site.admin, "ann", "other") == ""
    refused("ALREADY_EXISTS", "GALLERY_EXISTS", make_site, site.admin, "other")
    refused("FAILED_PRECONDITION", "GALLERY_NOT_EMPTY", site.admin.DeleteGallery, gallery_id="site")
    refused("FAILED_PRECONDITION", "DEFAULT_GALLERY", site.admin.DeleteGallery, force=True)
    site.admin.DeleteGallery(gallery_id="site", force=True)
    site.admin.CreateGallery(gallery_id="site", options=PIXEL_GALLERY)
    site.restart()
    assert (everyone(site.admin), list(everyone(site.admin, "other"))) == ({}, RESIDENTS)
