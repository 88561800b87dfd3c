import queue

from harness import request_for


def in_step(client, gallery, images, **fields):
    """Sends each frame once the last is answered, and returns every reply's result."""
    outbox = queue.SimpleQueue()
    replies = client.stub("IdentifyStream")(iter(outbox.get, None))
    results = []
    for number, image in enumerate(images):
        frame = {"gallery_id": gallery, "image": image, "frame_id": number, **fields}
        outbox.put(request_for("IdentifyStream", **frame))
        reply = next(replies)
        assert (reply.frame_id, reply.frames_dropped) == (number, 0)
        results.append(reply.result)
    outbox.put(None)
    return results + [reply.result for reply in replies]
