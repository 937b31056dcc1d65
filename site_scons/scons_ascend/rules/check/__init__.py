"""The check of a kernel, a program or an operator package as a target, and what running one of those takes."""
