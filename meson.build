project('tare', 'cpp', version: '0.1.0', license: 'MIT', default_options: ['cpp_std=c++17'])

tare_dep = declare_dependency(
  include_directories: include_directories('include'),
  dependencies: dependency('threads'),
)
meson.override_dependency('tare', tare_dep)

if not meson.is_subproject()
  install_subdir('include/tare', install_dir: get_option('includedir'))
  example = executable('files', 'examples/files/main.cpp', dependencies: tare_dep)
  test('files', example, protocol: 'tap',
       args: ['--report=tap', '--assets=' + meson.current_source_dir() / 'include'])
endif
