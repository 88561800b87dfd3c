#include "core/door/refusals.h"

#include <map>

namespace lintel {

const RefusalText& Explain(Refusal refusal) {
  using enum Decision;
  constexpr std::string_view kUnknown = "Not recognised. Try again or use your card.";
  constexpr std::string_view kUnfitCamera = "This camera cannot check you. Use your card.";
  static const std::map<Refusal, RefusalText> texts = {
      {Refusal::kNone, {kMatch, "", "", ""}},
      {Refusal::kNoFace,
       {kNoFace, "NO_FACE", "Look at the camera.",
        "No face was found. Send an upright, well-lit image that shows a whole face."}},
      {Refusal::kMultipleFaces,
       {kMultipleFaces, "MULTIPLE_FACES", "One at a time, please.",
        "No face is clearly in front of the others. Send an image with one person in front."}},
      {Refusal::kFaceTooSmall,
       {kLowQuality, "FACE_TOO_SMALL", "Come closer.",
        "The face has too few pixels. Take it from closer, or send a larger image."}},
      {Refusal::kBlurred,
       {kLowQuality, "BLURRED", "Hold still.",
        "The face is blurred. Check the focus, and take it without movement."}},
      {Refusal::kTooDark,
       {kLowQuality, "TOO_DARK", "Step into more light.",
        "The face is too dark. Light it from the front."}},
      {Refusal::kTooBright,
       {kLowQuality, "TOO_BRIGHT", "Step out of the glare.",
        "The face, or what is around it, is burnt out. Shade it, or lower the camera's exposure."}},
      {Refusal::kTurned,
       {kLowQuality, "TURNED", "Face the camera.",
        "The face is turned away. Take it from the front, upright."}},
      {Refusal::kCovered,
       {kLowQuality, "COVERED", "Uncover your face.",
        "The face is covered. Take it without a mask, scarf or sunglasses."}},
      {Refusal::kCutOff,
       {kLowQuality, "CUT_OFF", "Move to the middle of the picture.",
        "Part of the face is outside the image. Take it with the whole face in view."}},
      {Refusal::kFlatImage,
       {kLowQuality, "FLAT_IMAGE", "Step into more light.",
        "The image is one flat tone. Check the camera and the light."}},
      {Refusal::kSpoofSuspected,
       {kNotLive, "SPOOF_SUSPECTED", "Show your own face to the camera.",
        "The face looks like a picture of a face. If it is a live person, improve the light and "
        "send the camera's frame unedited."}},
      {Refusal::kGreyImage,
       {kNotLive, "GREY_IMAGE", kUnfitCamera,
        "Liveness cannot be checked in a grey image. Send colour frames, exempt a door that checks "
        "for itself, or set the gallery's liveness to off."}},
      {Refusal::kTightCrop,
       {kNotLive, "TIGHT_CROP", "Step back a little.",
        "Liveness cannot be checked in a tight crop. Send the whole frame, exempt a door that "
        "checks for itself, or set the gallery's liveness to off."}},
      {Refusal::kWrongColours,
       {kLowQuality, "WRONG_COLOURS", kUnfitCamera,
        "No face has these colours. Check the pixel format (BGR sent as RGB, or NV21 as NV12), and "
        "the camera's white balance and infrared filter."}},
      {Refusal::kStretched,
       {kLowQuality, "STRETCHED", kUnfitCamera,
        "The picture is stretched or squeezed. Choose a stream of the camera that has its sensor's "
        "shape, and resize frames by the same factor each way."}},
      {Refusal::kNotAPhoto,
       {kLowQuality, "NOT_A_PHOTO", "Show your own face to the camera.",
        "The face looks drawn, or is retouched until it has no skin. Use a photo from a camera."}},
      {Refusal::kHeavyGlasses,
       {kLowQuality, "HEAVY_GLASSES", "Take off your glasses.",
        "Strangers in the same thick frames would resemble this photo. Take it without the "
        "glasses; they can still be worn at the door."}},
      {Refusal::kPaused,
       {kNoMatch, "PAUSED", "Too many tries. Wait half a minute or use your card.",
        "This face has failed five times in a row at this door, which refuses it for 30 seconds. "
        "The audit log has the reasons. Other people can still pass."}},
      {Refusal::kUnknownFace,
       {kNoMatch, "UNKNOWN_FACE", kUnknown,
        "Nobody enrolled is alike enough. If this is a member, check their card and enrol this "
        "frame as a further photo."}},
      {Refusal::kTooCloseToCall,
       {kAmbiguous, "TOO_CLOSE_TO_CALL", "Try again or use your card.",
        "Two enrolled people are about equally alike. Check that nobody is enrolled twice, and "
        "enrol a further photo of each."}},
      {Refusal::kGalleryTooSmall,
       {kNoMatch, "GALLERY_TOO_SMALL", kUnknown,
        "With LBP, Gabor or pixel features the threshold is learned from the gallery, which needs "
        "10 people. Enrol more, or use an embedding gallery."}},
      {Refusal::kLabelMissing,
       {kNotPermitted, "LABEL_MISSING", "You may not use this door.",
        "The person lacks a label that this door requires. Add it if they should pass."}},
      {Refusal::kNotYetValid,
       {kNotPermitted, "NOT_YET_VALID", "Your access has not started yet.",
        "The person's valid_from is in the future. Change it if they should pass."}},
      {Refusal::kExpired,
       {kNotPermitted, "EXPIRED", "Your access has expired.",
        "The person's valid_until has passed. Change it if they should pass."}},
      {Refusal::kSuspended,
       {kNotPermitted, "SUSPENDED", "Please see the security desk.",
        "The person is suspended. Lift that with ResumePerson if they should pass."}},
      {Refusal::kLockedDown,
       {kNotPermitted, "LOCKED_DOWN", "This door is locked down.",
        "The door admits nobody until `lintel door reopen` lifts its lockdown."}},
      {Refusal::kClosedToday,
       {kNotPermitted, "CLOSED_TODAY", "This door is closed today.",
        "Today is one of the door's closed dates. `lintel door get` shows them."}},
      {Refusal::kOutsideHours,
       {kNotPermitted, "OUTSIDE_HOURS", "This door is closed at this hour.",
        "It is outside the door's hours. `lintel door get` shows them, and their time zone."}},
      {Refusal::kNotTheClaimedPerson,
       {kNoMatch, "NOT_THE_CLAIMED_PERSON", "Your face does not match this card.",
        "The face is not alike enough to the claimed person, or is more like somebody else."}},
      {Refusal::kApproachTooBrief,
       {kLowQuality, "APPROACH_TOO_BRIEF", "Stand still and look at the camera.",
        "The face left before three good frames came. Send frames more often, or aim the camera at "
        "where people stop."}},
  };
  return texts.at(refusal);
}

bool MayBeDueToImageQuality(Refusal refusal) {
  return refusal == Refusal::kUnknownFace || refusal == Refusal::kNotTheClaimedPerson ||
         refusal == Refusal::kSpoofSuspected;
}

absl::Status RefusalError(Refusal refusal) {
  const RefusalText& text = Explain(refusal);
  return InvalidArgument(text.reason, text.remedy);
}

}  // namespace lintel
