/* Files that assets.S builds into the executable. */
#ifndef ICHNAEA_EXPORT_ASSETS_H
#define ICHNAEA_EXPORT_ASSETS_H

extern const char sqlite_schema[];
extern const char viewer_page[];
extern const char viewer_style[];
extern const char viewer_script[];

#endif
