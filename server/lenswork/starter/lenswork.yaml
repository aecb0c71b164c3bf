# Every key is optional. `lenswork schema settings` prints them all.
listen: 127.0.0.1:2229
