// The definitions behind device_service.h, as a part of cuda.cu.
#include <gt_aot/device_service.h>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name)
#define nvtxRangePop()
#endif

namespace gt_aot::cuda {
namespace {

void read_timer(gt_aot_service_request& request, const cudaEvent_t* events) {
  // Another stream may be capturing a graph, which in its default mode forbids these calls.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  cudaError_t error = request.waits ? cudaEventSynchronize(events[1]) : cudaEventQuery(events[1]);
  float milliseconds = 0;
  if (error == cudaSuccess) error = cudaEventElapsedTime(&milliseconds, events[0], events[1]);
  request.is_declined = error == cudaErrorNotReady;
  if (!request.is_declined) cudaEventDestroy(events[0]), cudaEventDestroy(events[1]);
  cudaThreadExchangeStreamCaptureMode(&mode);
  if (!request.is_declined) check(error, "reading a timer");
  request.seconds = milliseconds * 1e-3;
}

void serve(gt_aot_service_request& request, cudaStream_t stream) {
  cudaEvent_t* const events = reinterpret_cast<cudaEvent_t*>(request.events);
  if (request.service == GT_AOT_READ_TIMER) return read_timer(request, events);
  cudaStreamCaptureStatus status;
  check(cudaStreamIsCapturing(stream, &status), "reading the stream's state");
  if ((request.is_declined = status != cudaStreamCaptureStatusNone)) return;
  switch (request.service) {
    case GT_AOT_COPY:
      check(cudaStreamSynchronize(stream), "a kernel");
      check(
          cudaMemcpyAsync(request.target, request.source, request.bytes, cudaMemcpyDefault, stream),
          "a copy");
      return check(cudaStreamSynchronize(stream), "a copy");
    case GT_AOT_START_TIMER:
      for (int at : {0, 1}) check(cudaEventCreate(events + at), "making a timer");
      check(cudaEventRecord(events[0], stream), "starting a timer");
      nvtxRangePushA(request.name);
      return;
    case GT_AOT_STOP_TIMER:
      nvtxRangePop();
      return check(cudaEventRecord(events[1], stream), "stopping a timer");
  }
}

}  // namespace

GT_AOT_KERNEL gt_aot_status gt_aot_device_service(const gt_aot_launch* launch) {
  try {
    const Call call(*launch);
    serve(*call.scalar<gt_aot_service_request*>(0), static_cast<cudaStream_t>(launch->stream));
    return GT_AOT_OK;
  } catch (...) {
    return report_exception(*launch);
  }
}

}  // namespace gt_aot::cuda
