shader_type spatial;
// For the editor, which would redraw without end for a shader that reads the time.
render_mode cull_disabled;

#define WAVE_TIME 0.0
#include "liquid.gdshaderinc"
