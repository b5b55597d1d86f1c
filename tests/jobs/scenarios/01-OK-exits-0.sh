#!/bin/bash
echo finished
