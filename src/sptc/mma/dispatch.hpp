// Names a launcher of the back end that `executor` calls for: the GPU's, or else the emulator's.
#pragma once

#ifdef SPTC_WITH_CUDA
#define SPTC_KERNEL(name) (executor.gpu ? gpu::name : emulated::name)
#else
#define SPTC_KERNEL(name) emulated::name
#endif
