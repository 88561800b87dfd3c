int Identify(const char* address, const char* token_file, const char* photo);

int main(int argc, char** argv) { return argc == 4 ? Identify(argv[1], argv[2], argv[3]) : 2; }
