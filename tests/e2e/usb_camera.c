// Preloaded into a program, it makes $USB_CAMERA a V4L2 device of 640 x 480 YUYV at 15 frames a
// second. Each frame is the file $USB_PICTURE as it then is. Without that file it is unplugged.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { kWidth = 640, kHeight = 480, kBytes = 2 * kWidth * kHeight, kBuffers = 4, kRate = 15 };

static int device = -1;  // A file in memory, from which the program maps its buffers.
static _Atomic int queued[kBuffers];
static long last_frame;

static int Fail(int cause) {
  errno = cause;
  return -1;
}

int open64(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int mode = (flags & O_CREAT) != 0 ? va_arg(rest, int) : 0;
  va_end(rest);
  if (strcmp(path, getenv("USB_CAMERA")) != 0) return openat(AT_FDCWD, path, flags, mode);
  if (access(getenv("USB_PICTURE"), R_OK) != 0) return -1;
  device = memfd_create("camera", 0);
  return ftruncate(device, (off_t)kBuffers * kBytes) == 0 ? device : -1;
}

static int Capture(struct v4l2_buffer* buffer) {
  static char pixels[kBytes];
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const long frame = now.tv_sec * kRate + now.tv_nsec * kRate / 1000000000;
  unsigned index = 0;
  while (index < kBuffers && !queued[index]) ++index;
  if (frame == last_frame || index == kBuffers) return Fail(EAGAIN);
  FILE* picture = fopen(getenv("USB_PICTURE"), "rb");
  if (picture == NULL) return Fail(ENODEV);
  const size_t size = fread(pixels, 1, kBytes, picture);
  fclose(picture);
  last_frame = frame;
  queued[index] = 0;
  buffer->index = index;
  buffer->bytesused = pwrite(device, pixels, size, (off_t)index * kBytes);
  buffer->timestamp = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  return 0;
}

static int Answer(unsigned request, void* data) {
  struct v4l2_buffer* buffer = data;
  switch (request) {
    case VIDIOC_QUERYCAP:
      ((struct v4l2_capability*)data)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      return 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
      ((struct v4l2_format*)data)->fmt.pix =
          (struct v4l2_pix_format){kWidth, kHeight, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE};
      return 0;
    case VIDIOC_G_PARM:
      ((struct v4l2_streamparm*)data)->parm.capture.timeperframe = (struct v4l2_fract){1, kRate};
      return 0;
    case VIDIOC_REQBUFS:
      ((struct v4l2_requestbuffers*)data)->count = kBuffers;
      return 0;
    case VIDIOC_QUERYBUF:
      buffer->length = kBytes;
      buffer->m.offset = buffer->index * kBytes;
      return 0;
    case VIDIOC_QBUF:
      queued[buffer->index] = 1;
      return 0;
    case VIDIOC_DQBUF:
      return Capture(buffer);
    case VIDIOC_G_INPUT:
      *(int*)data = 0;
      return 0;
    case VIDIOC_ENUMINPUT:
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
      return 0;
    default:
      return Fail(ENOTTY);
  }
}

int ioctl(int file, unsigned long request, void* data) {
  if (file == device && _IOC_TYPE(request) == 'V') return Answer(request, data);
  int (*real)(int, unsigned long, void*) = dlsym(RTLD_NEXT, "ioctl");
  return real(file, request, data);
}
