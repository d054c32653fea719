mod authority;
