#!/bin/bash
cp /etc/passwd /dev/full
