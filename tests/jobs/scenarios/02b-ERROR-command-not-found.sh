#!/bin/bash
no-such-command
