# libichnaea.so
