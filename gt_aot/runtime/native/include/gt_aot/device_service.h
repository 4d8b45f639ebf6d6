/* What GT_AOT_CHECK and GT_AOT_PROFILE ask of the CUDA library. Private to one build. */
#ifndef GT_AOT_DEVICE_SERVICE_H
#define GT_AOT_DEVICE_SERVICE_H

#include <gt_aot/launch.h>

/* The entry is a gt_aot_kernel, whose one scalar is the address of a request. */
#define GT_AOT_SERVICE_ENTRY "gt_aot_device_service"

typedef enum gt_aot_service {
  GT_AOT_COPY,        /* waits for the stream, and copies `bytes` between the host and the GPU */
  GT_AOT_START_TIMER, /* opens an NVTX range with `name`, and makes the two `events` */
  GT_AOT_STOP_TIMER,
  GT_AOT_READ_TIMER /* gives `seconds` and frees the events; or, unless it `waits`, declines */
} gt_aot_service;

typedef struct gt_aot_service_request {
  int32_t service;
  int32_t waits;
  int32_t is_declined; /* as is a copy or a timer while a CUDA graph is being captured */
  void* target;
  const void* source;
  int64_t bytes;
  const char* name;
  void* events[2];
  double seconds;
} gt_aot_service_request;

#endif
