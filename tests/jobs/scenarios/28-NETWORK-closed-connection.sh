#!/bin/bash
python3 /jobs/peer.py resets
