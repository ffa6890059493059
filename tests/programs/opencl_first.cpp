// SPDX-License-Identifier: MIT
// A program that has used OpenCL before the run. A kernel would hang in a forked child.

#include <tare/tare.hpp>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace {

cl_device_id find_device() {
    cl_platform_id platform = nullptr;
    cl_device_id found = nullptr;
    if (clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS)
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &found, nullptr);
    return found;
}

cl_device_id device = find_device();

}

TARE_DATA_TEST("kernel", (int row), tare::range("row", 0, 3), tare::timeout(60)) {
    if (device == nullptr) TARE_SKIP("no OpenCL device");
    if (row == 1) std::abort();
    const char* source = "kernel void answer(global int* out) { *out = 42; }";
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    TARE_REQUIRE(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS);
    cl_kernel kernel = clCreateKernel(program, "answer", nullptr);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof(int), nullptr, nullptr);
    int answer = 0;
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clEnqueueTask(queue, kernel, 0, nullptr, nullptr);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof answer, &answer, 0, nullptr, nullptr);
    TARE_CHECK(answer == 42);
}

TARE_MAIN()
