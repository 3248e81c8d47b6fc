"""Puts every Python process under the pretend CUDA device: PYTHONPATH=tests/pretend:. esabench benchmark"""

from tests.pretend.cuda import pretend_cuda

context = pretend_cuda()
context.__enter__()
