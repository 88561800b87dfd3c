import pytest
from crops import RESIDENTS, crop
from harness import name_of, photo_set, refused, request_for, sqlite_only
from pictures import empty_room
from streams import in_step


def decisions(results):
    return [
        (name_of(result, "decision"), result.person_id) for result in results if result.decision
    ]


def test_each_approach_gets_one_decision(server, new_gallery):
    live, prints = photo_set("webcam"), photo_set("webcam-prints")
    gallery = new_gallery(liveness="LIVENESS_REQUIRED")
    for person in ("0002", "0010"):
        server.admin.Enroll(gallery_id=gallery, person_id=person, image=live[person][0])
    gap = [empty_room()] * 3
    camera = [
        *gap, *live["0002"][1:7],
        *live["0014"][:6],  # Close behind.
        *gap, *prints["0010"][:4],
        *gap, *live["0010"][1:3],  # The stream closes on them.
    ]  # fmt: skip
    results = in_step(server.admin, gallery, camera)
    assert decisions(results) == [
        ("MATCH", "0002"),
        ("NO_MATCH", ""),
        ("NOT_LIVE", ""),
        ("MATCH", "0010"),
    ]
    assert results[0].prompt == "Look at the camera."
    undecided = [result for result in results if not result.decision]
    told = {(result.person_id, result.liveness, name_of(result, "reason")) for result in undecided}
    assert told == {("", 0, "UNSPECIFIED"), ("", 0, "NO_FACE")}
    audited = server.admin.ListAuditEvents(filter={"gallery_id": gallery}, page_size=4).events
    assert [event.event_id for event in reversed(audited)] == [
        r.event_id for r in results if r.event_id
    ]


def test_a_member_s_frames_never_carry_the_lookalike_who_follows(server, new_gallery):
    live, gallery = photo_set("webcam"), new_gallery()
    server.admin.Enroll(gallery_id=gallery, person_id="member", image=live["0002"][0])
    for stranger in ("0010", "0012"):
        for own_frames in (1, 2):
            camera = (live["0002"][1:][:own_frames] + live[stranger])[:5]
            replies = in_step(server.admin, gallery, camera)
            assert decisions(replies) == [("NO_MATCH", "")]
            assert all(reply.score <= reply.threshold for reply in replies)


@sqlite_only
def test_the_score_is_the_mean_of_the_frames(site):
    frames = [crop(RESIDENTS[0], shot) for shot in range(3)]
    alone = [site.admin.Identify(gallery_id="site", image=image).score for image in frames]
    assert in_step(site.admin, "site", frames)[-1].score == pytest.approx(sum(alone) / 3, abs=1e-5)
    barred = in_step(site.admin, "site", frames, required_labels={"lab": "yes"})
    assert decisions(barred) == [("NOT_PERMITTED", "")]


@sqlite_only
def test_a_flood_drops_stale_frames_but_no_end_of_an_approach(site):
    def frames():
        for person in RESIDENTS[:3]:
            frame = {"gallery_id": "site", "image": crop(person)}
            yield from [request_for("IdentifyStream", **frame)] * 300
            yield request_for("IdentifyStream", **frame, end_of_approach=True)

    replies = list(site.admin.stub("IdentifyStream")(frames()))
    assert len(replies) + sum(reply.frames_dropped for reply in replies) == 903
    assert decisions(reply.result for reply in replies) == [("MATCH", p) for p in RESIDENTS[:3]]


@sqlite_only
def test_a_token_holds_a_bounded_number_of_streams(site):
    watches = [site.admin.WatchAuditEvents() for _ in range(8)]
    for watch in watches:
        next(watch)
    refused("RESOURCE_EXHAUSTED", "TOO_MANY_STREAMS", in_step, site.admin, "site", [crop("x")])
    assert in_step(site.new_token("door", "DOOR"), "site", [crop("x")])
