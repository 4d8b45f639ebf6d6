// Where a stencil stands in its Python file. The table is a file beside the libraries, read only
// for a message, so that moving a stencil changes no library.
#pragma once

#include "message.hpp"

namespace gt_aot::api {

// Adds ". See FILE:LINE", for a line that is counted from the stencil's first.
void refer_to_line(Message& message, const Stencil& stencil, int line);

// The same for the lines that write an array.
void refer_to_writes(Message& message, const Stencil& stencil, int array);

}  // namespace gt_aot::api
