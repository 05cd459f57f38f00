# A Sidekiq worker's job. As a program, has it write keys through sentinels, and prints a line for each.
require 'sidekiq'

Redis.sadd_returns_boolean = false # or this Sidekiq warns at every job

sentinels = ENV.fetch('SECRET_SENTINELS').split(',').map { |address| %i[host port].zip(address.split(':')).to_h }
redis = { url: "redis://#{ENV.fetch('SECRET_SENTINEL_MASTER')}", sentinels: sentinels, password: ENV.fetch('SECRET_PASSWORD') }
Sidekiq.configure_client { |config| config.redis = redis }
Sidekiq.configure_server { |config| config.redis = redis }

class Write
  include Sidekiq::Worker

  def perform(key)
    Sidekiq.redis do |conn|
      conn.set(key, key)
      conn.rpush("done:#{key}", key)
    end
  end
end

if $PROGRAM_NAME == __FILE__
  $stdout.sync = true
  (0..).each do |i|
    key = "{t}sidekiq:#{i}"
    Write.perform_async(key)
    puts "#{Sidekiq.redis { |conn| conn.blpop("done:#{key}", timeout: 2) } ? 'acked' : 'failed'} #{key}"
  rescue Redis::BaseError => e
    puts "failed #{key} #{e.message}"
  ensure
    sleep 0.05
  end
end
