"""What differs between a build for the CPU and a build for an NPU."""
