find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)

leakwatch_layer(render USES model codec judge pugixml::pugixml ZLIB::ZLIB)
leakwatch_embed(render chart_library FILES ${DYGRAPHS_SCRIPT})

# The scripts are joined in this order, so each comes after those that it imports.
leakwatch_embed(render page_files FILES
  page/page.html page/page.css
  page/dom.js page/format.js page/view.js page/graph.js page/chart.js page/lanes.js page/timeline.js
  page/grid.js page/tables.js page/flame.js page/main.js)
