/* The text files that exports need, as the strings of assets.h. */

.macro asset name, files:vararg
    .section .rodata
    .globl \name
\name:
    .irp file, \files
    .incbin "\file"
    .endr
    .byte 0
.endm

asset sqlite_schema, schema.sql
asset viewer_page, page.html
asset viewer_style, style.css
/* Each script needs only those before it. */
asset viewer_script, dom.js, model.js, search.js, view.js, address.js, chart.js, lanes.js, timeline.js, plot.js, heat.js, \
    activity.js, list.js, filters.js, findings.js, absent.js, details.js, main.js

.section .note.GNU-stack, "", @progbits
