"""Has the kernel hold a program's system calls until canary has looked at them."""
