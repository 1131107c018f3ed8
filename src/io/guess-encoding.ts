// A file of its own, so that chardet is loaded only for text that is not UTF-8.
export { analyse } from "chardet";
