image: proa.test/busybox:1
page: first
