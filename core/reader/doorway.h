#pragma once

#include "core/reader/reader.h"

namespace lintel {

// Tells a Reader which faces in a camera's frame are people at the door. The Reader ignores the
// other faces, so they neither match nor block anybody. A Reader calls it only during ReadAt, on
// the caller's thread.
class Doorway {
 public:
  enum class Place { kAtDoor, kTooFar, kOutsideZone };

  virtual ~Doorway() = default;

  virtual Place PlaceOf(const Box& face, const Box& frame) const = 0;

  // Whether a poster or other still picture is known to be near this box. IsPicture is called only
  // if so, because it needs an embedding.
  virtual bool MayBePicture(const Box& face) const = 0;
  // Whether the face is that still picture. `face` has its box, quality and features, but its
  // liveness has not been checked.
  virtual bool IsPicture(const Reading& face) = 0;
};

}  // namespace lintel
