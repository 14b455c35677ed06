shader_type spatial;
render_mode cull_disabled;

#define WAVE_TIME TIME
#include "liquid.gdshaderinc"
