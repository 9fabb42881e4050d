#pragma once

// What the mock driver gives to the other mocks and to the kernels that it runs. A kernel includes
// this too, so it includes nothing.

namespace mock {

/// While one lives, the device's memory can be touched. At any other time, that is a fault.
struct DeviceAccess {
  DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();
};

struct Triple {
  unsigned x, y, z;
};

struct Place {
  Triple thread, block, block_size, grid_size;
};

/// Where the running thread is.
extern Place place;

/// Returns when every live thread of the block has called it.
void meet_block();

/// Returns when every live thread of the warp has called it, with the 32 values that they gave.
const unsigned long long* meet_warp(unsigned long long value);

/// What a compiled module exports for each kernel.
struct Entry {
  void (*run)(const char* arguments);
  unsigned long argument_bytes;
};

/// A module is this, and then a shared library.
struct ImageHeader {
  unsigned long long magic = 0x6b636f6d;
  unsigned long long bytes = 0;
};

}  // namespace mock
