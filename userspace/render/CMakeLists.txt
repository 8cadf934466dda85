find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

leakwatch_layer(render USES model codec judge pugixml::pugixml ZLIB::ZLIB)

# The scripts are joined in this order, so each comes after those that it imports.
leakwatch_embed(render page_files FILES
  page/page.html page/page.css page/timeline.css
  page/dom.js page/format.js page/address.js page/axis.js page/view.js page/plot.js page/chart.js
  page/tests.js page/lanes.js page/gestures.js page/timeline.js page/listing.js page/grid.js page/columns.js
  page/test_curves.js page/test_view.js page/story.js page/flame.js page/history.js page/main.js)
