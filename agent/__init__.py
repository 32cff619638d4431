"""The programs that run under a platform's own PyTorch. They execute and print; C++ judges."""
