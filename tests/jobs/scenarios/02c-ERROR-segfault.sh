#!/bin/bash
exec python3 -c 'import ctypes; ctypes.string_at(0)'
