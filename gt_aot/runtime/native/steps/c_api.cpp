// The entrances of the C ABI.
#include "failure.hpp"
#include "host_step.hpp"

struct gt_aot_step {
  gt_aot::steps::HostStep own;
};

namespace gt_aot::steps {
namespace {

Setting setting_of(const gt_aot_context* context) {
  const int64_t flags = context ? context->flags : 0;
  return {flags & GT_AOT_FROM_FORTRAN ? api::Language::fortran : api::Language::c,
          context ? context->stream : nullptr, -1, bool(flags & GT_AOT_SYNCHRONIZE)};
}

template <class Work>
gt_aot_status with(gt_aot_step* step, bool has_arguments, const Work& work) {
  return reporting(step ? step->own.program.name : "a step",
                   [&] {
                     if (!step || !has_arguments) fail(GT_AOT_TYPE_ERROR, "it got a null pointer");
                     work(step->own);
                   })
      .status;
}

}  // namespace

gt_aot_status make(const char* name, gt_aot_step** step) {
  return reporting(name ? name : "a step",
                   [&] {
                     if (!name || !step) fail(GT_AOT_TYPE_ERROR, "it got a null pointer");
                     for (const Program* each : programs) {
                       if (!strcmp(each->name, name))
                         return void(*step = new gt_aot_step{HostStep(*each)});
                     }
                     fail(GT_AOT_VALUE_ERROR, formatted("%s has no such step", api::model.package));
                   })
      .status;
}

void free(gt_aot_step* step) { delete step; }

gt_aot_status load(gt_aot_step* step, const char* file, int device) {
  return with(step, file, [&](HostStep& own) { own.load(file, device); });
}

gt_aot_status set(gt_aot_step* step, const gt_aot_value* value, const gt_aot_context* context) {
  return with(step, value, [&](HostStep& own) { own.set(*value, setting_of(context)); });
}

gt_aot_status get(gt_aot_step* step, const char* name, gt_aot_value* value,
                  const gt_aot_context* context) {
  return with(step, name && value,
              [&](HostStep& own) { *value = own.get(name, setting_of(context)); });
}

gt_aot_status read(gt_aot_step* step, const char* name, const gt_aot_view* into,
                   const gt_aot_context* context) {
  return with(step, name && into,
              [&](HostStep& own) { own.read(name, *into, setting_of(context)); });
}

gt_aot_status on(gt_aot_step* step, const char* name, gt_aot_callback* callback, void* user_data) {
  return with(step, name, [&](HostStep& own) { own.on(name, callback, user_data); });
}

gt_aot_status run(gt_aot_step* step, const gt_aot_value* keywords, int64_t count,
                  const gt_aot_context* context) {
  return with(step, count == 0 || (count > 0 && keywords),
              [&](HostStep& own) { own.run(keywords, count, setting_of(context)); });
}

}  // namespace gt_aot::steps
