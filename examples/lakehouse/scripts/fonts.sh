#!/bin/bash
apt-get install --yes fonts-dejavu-core
