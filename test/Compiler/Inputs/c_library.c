// The names that each system's C library has, and that an object may need.

void malloc(void) {}
void free(void) {}
void memcpy(void) {}
void memset(void) {}

#if defined(__APPLE__)
void sysctlbyname(void) {}
void __extendhfsf2(void) {}
void __truncsfhf2(void) {}
void bzero(void) {}
void __bzero(void) {}
#elif defined(_WIN32)
void IsProcessorFeaturePresent(void) {}
void __chkstk(void) {}
void ___chkstk_ms(void) {}
int _fltused;
#elif defined(__linux__)
void getauxval(void) {}
#endif
