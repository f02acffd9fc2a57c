// Stands in for the rest of this folder where there is no nvcc.

#include "kernels/cuda/cuda_backend.h"
#include "mscred/error.h"

namespace mscred {

CudaSurvey survey_cuda() {
  return {
      .problem = "this mscred was built without CUDA",
      .remedy = "To use a GPU, put the CUDA toolkit's nvcc on the PATH, then make clean and make."};
}

std::shared_ptr<const Backend> make_cuda_backend(const CudaOptions& /*options*/) {
  throw Error(survey_cuda().problem);
}

std::unique_ptr<Queue> borrow_cuda_stream(int /*device*/, void* /*stream*/) {
  throw Error(survey_cuda().problem);
}

}  // namespace mscred
