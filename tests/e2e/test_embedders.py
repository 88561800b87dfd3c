import numpy as np
import pytest
from harness import photo_set


def test_new_galleries_use_mbf_and_older_ones_say_what_it_would_gain(server, new_gallery):
    default = server.admin.GetGallery().gallery
    assert default.options.embedder == "espressif-mbf" and "upgrade" not in default.description
    older = server.admin.GetGallery(gallery_id=new_gallery(embedder="intel-0095")).gallery
    assert "espressif-mbf" in older.description


@pytest.mark.slow
def test_a_processor_without_vnni_decides_alike(models, new_server):
    """oneDNN can be told to leave VNNI unused. The store stays as the first run made it."""
    server = new_server(models=True).start()
    for person, own in list(photo_set("webcam").items())[:4]:
        server.admin.Enroll(person_id=person, image=own[0])
    server.admin.UpdateGallery(options={"liveness": "LIVENESS_OFF"})
    frames = [frame for own in photo_set("webcam").values() for frame in own[1::4]]

    def answers():
        replies = [server.admin.Identify(image=frame) for frame in frames]
        return [reply.person_id for reply in replies], np.array([reply.score for reply in replies])

    names, scores = answers()
    server.env["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    server.restart()
    names_without, scores_without = answers()
    assert names == names_without and len(set(names)) == 5
    assert np.abs(scores - scores_without).max() < 0.02
