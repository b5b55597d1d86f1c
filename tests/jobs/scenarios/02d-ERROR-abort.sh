#!/bin/bash
exec python3 -c 'import os; os.abort()'
