/* Linked into a mock, to give it the string TEXT among its constants. */
#ifndef TEXT
#define TEXT ""
#endif
__attribute__((used)) static const char text[] = TEXT;
