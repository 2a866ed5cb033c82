// The names that each system's C library has, and that an object may need.

#define HAS(name)                                                              \
  void name(void) {}

HAS(malloc)
HAS(free)
HAS(memcpy) HAS(memset)

#if defined(__APPLE__)
    HAS(sysctlbyname) HAS(__extendhfsf2) HAS(__truncsfhf2) HAS(bzero)
        HAS(__bzero)
#elif defined(_WIN32)
    HAS(IsProcessorFeaturePresent) HAS(__chkstk) HAS(___chkstk_ms) int _fltused;
#elif defined(__linux__)
    HAS(getauxval)
#endif
