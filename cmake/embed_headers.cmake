# Run as a script: writes OUTPUT, which defines `embedded_headers` from the HEADERS under ROOT.

set(rows "")
foreach(header IN LISTS HEADERS)
  file(READ ${ROOT}/${header} text)
  string(APPEND rows "{\"${header}\"sv, R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"cuda/headers.hpp\"
std::span<const argand::cuda::Header> argand::cuda::embedded_headers() {
  using namespace std::string_view_literals;
  static constexpr Header headers[]{\n${rows}};
  return headers;
}\n")
